"""Uses pages in a browser: check_page.py SCENARIO PAGE. Leaves screenshots beside the page."""

import sys
import time

from browser import Browser


def shoot(tab, page):
    """Light and dark must differ, and each must be what it says."""
    for scheme, is_light in ("dark", False), ("light", True):
        tab.set_scheme(scheme)
        tab.screenshot(f"{page}.{scheme}.png")
        for part, is_bright in ("backgroundColor", is_light), ("color", not is_light):
            red = tab.value(f"parseInt(getComputedStyle(document.body).{part}.slice(4))")
            assert (red > 128) == is_bright, (scheme, part, red)


def one(texts, part):
    assert any(part in text for text in texts), (part, texts)


def text(tab):
    """Two launches of test/profile/Sample.h, with markup in the source, a path and a name."""
    assert tab.texts("#title") == ["sample on Paper GPU"]
    assert tab.texts("#kernels td:first-child") == ["scale", '=gemm,"x"']
    one(tab.texts("#findings a"), "<img src=x onerror=alert(1)>é.cu:3 in scale")
    one(tab.texts("#source .never"), 'X[0] = 0; // </script>, "größe"')
    assert tab.value("document.images.length") == 0

    tab.click("#source .row", "twice")
    one(tab.texts("#ptx .picked"), "ld.global.b32")
    one(tab.texts("#graph .edge"), "80")
    tab.click("#kernels td", "gemm")
    one(tab.texts("#kernelFacts"), "another compiler built it")


def faults(tab):
    """The tutorial's first run."""
    for fault, line, tag, table, cells in [
        ("bank conflict", "Tile[X][Y]", "32× wavefronts", "accesses", "ld.shared32,768321"),
        ("uncoalesced load", "Each + K", "8× sectors", "accesses", "ld.global32,768324"),
        ("divergent branch", "if (Kind", "splits 100%", "branches", "1,024100.0%"),
    ]:
        tab.click("#findings li", fault)
        one(tab.texts("#source .picked"), line)
        assert tab.texts("#source .picked .tag") == [tag]
        one(tab.texts(f"#{table} tbody tr")[:1], cells)
    one(tab.texts("#ptx .title"), "16 lanes")


def measured(tab):
    """test/runtime/cupti/Inputs/h100.prof. The peaks are those of NVIDIA's data sheet, rounded."""
    tab.click("#kernels td", "wholes")
    tab.click("#source .row", "__sinf")
    one(tab.texts("#sass .picked"), "MUFU.SIN")
    tab.click("#sass .row", "MUFU.RCP")
    one(tab.texts("#ptx .exact"), "div.rn.f32")
    one(tab.texts("#source .picked"), "Rounds + 0.5F")

    assert tab.texts("#rooflineDevice") == ["NVIDIA H100 80GB HBM3, 3.35 TB/s"]
    one(tab.texts("#roofline text"), "fp32 66.9 T")
    one(tab.texts("#roofline circle"), "wholes: 0.25 FLOP/B")
    one(tab.texts("#timelineNote"), "true times")


def caches(tab):
    """../reuse.cu, whose first kernel reads 1,024 sectors three times."""
    tab.click("#kernels tbody tr", "sweep")
    one(tab.texts("#cachesNote"), "modelled, not measured, for 2 launches")
    # With the 4 sectors that each launch stores.
    one(tab.texts("#caches circle"), "16 KiB: 6,152 misses")
    one(tab.texts("#caches circle"), "32 KiB: 2,056 misses")


def large(tab):
    """2,000 kernels."""
    assert len(tab.texts("#kernels tbody tr")) == 2000
    start = time.monotonic()
    tab.click("#search")
    tab.call("Input.insertText", text="<1999>")
    tab.click("#kernels tbody tr:not([hidden])")
    assert tab.texts("#kernelName") == ["scale<1999>"]
    one(tab.texts("#source .row"), "twice")
    tab.click("#timeline")
    print(f"filtered, and showed a kernel, in {time.monotonic() - start:.2f} s")


with Browser() as browser:
    began = time.monotonic()
    browser.open(sys.argv[2])
    print(f"opened in {time.monotonic() - began:.2f} s")
    globals()[sys.argv[1]](browser)
    shoot(browser, sys.argv[2])
