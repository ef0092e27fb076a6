"""Uses pages in a browser: check_page.py SCENARIO PAGE. Leaves screenshots beside the page."""

import sys
import time

from browser import Browser

SCENARIO, PAGE = sys.argv[1:]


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
    links(tab)
    keyboard(tab)
    narrow(tab)


def state(tab):
    metric = tab.value("document.getElementById('measure').value")
    return tab.texts("#kernelName"), tab.texts("#source .picked .number"), metric


def links(tab):
    """Lines 16 and 27 of the tutorial have the uncoalesced load and the bank conflict."""
    tab.click("#findings li", "uncoalesced load")
    load = ["addUp"], ["16"], "excess_sectors"
    assert state(tab) == load
    one(tab.in_sight("#advice"), "Let neighbouring threads read")
    one(tab.in_sight("#ptx .exact"), "ld.global")
    tab.click("#findings li", "bank conflict")
    conflict = ["transpose"], ["27"], "excess_wavefronts"
    assert state(tab) == conflict
    tab.load("Page.reload")
    assert state(tab) == conflict
    one(tab.texts("#advice"), "Pad each row")
    tab.back()
    assert state(tab) == load

    tab.click("#source .row", "Sums[Thread]")
    tab.click("#source .row", "Sums[Thread]")
    tab.value("document.getElementById('measure').focus()")
    tab.press("Home")
    assert state(tab) == (["addUp"], ["17"], "instructions"), "another metric keeps the line"
    tab.back()
    tab.back()
    assert state(tab) == load, "a second click on a line is no step"

    link = tab.value("""[...document.querySelectorAll("#findings li")]
        .find((item) => item.textContent.includes("bank conflict")).firstChild.hash""")
    tab.open(PAGE, link)
    assert state(tab) == conflict
    one(tab.in_sight("#source .picked"), "Tile[X][Y]")
    tab.open(PAGE, "#kernel=gone&line=%22]:1&ptx=%22]&metric=none")
    one(tab.texts("#unknownKernel"), "the kernel gone")


def focused(tab):
    return tab.value("document.activeElement.closest('[id]')?.id")


def keyboard(tab):
    tab.open(PAGE)
    reached = []
    for _ in range(60):
        tab.press("Tab")
        reached.append(focused(tab))
        if reached[-1] == "timeline":
            break
    parts = "search kernels findings measure source panes ptx graph accesses timeline".split()
    assert [part for part in dict.fromkeys(reached) if part in parts] == parts, reached

    # The launches are of addUp, transpose and scramble.
    tab.press("ArrowRight", "Enter")
    assert tab.texts("#kernelName") == ["transpose"] and focused(tab) == "source"
    tab.press("End", "ArrowUp", "Enter")
    assert state(tab)[1] == ["28"]

    tab.click("#kernels td", "addUp")
    tab.press("Home", "ArrowDown", " ")
    assert tab.texts("#kernelName") == tab.texts("#kernels td:first-child")[1:2]
    tab.resize(1500, 600)
    tab.value("scrollTo(0, 0)")
    tab.press("PageDown")
    assert tab.value("scrollY") > 300

    tab.value("document.querySelector('#kernels th button').focus()")
    names = ["addUp", "scramble", "transpose"]
    for order, wanted in ("ascending", names), ("descending", names[::-1]):
        tab.press("Enter")
        assert tab.texts("#kernels td:first-child") == wanted
        assert tab.texts(f"#kernels [aria-sort={order}]") == ["kernel"]


def narrow(tab):
    tab.resize(1280, 600)
    tab.open(PAGE, "#kernel=transpose")
    tab.value("scrollTo(0, 1e5)")
    tab.click("#accesses td", "ld.shared")
    one(tab.in_sight("#source .picked"), "Tile[X][Y]")
    # A figure that lost digits says so. Each of 2^20 threads loads and stores 4 bytes.
    assert "≈8.39 MB" in tab.texts('#kernels td[title="8,388,608"]')

    width = "document.getElementById('ptx').clientWidth"
    before = tab.value(width)
    tab.value("document.querySelector('.splitter').focus()")
    tab.press("ArrowRight", "ArrowRight")
    assert abs(tab.value(width) - (before - 80)) <= 2
    box = tab.value("document.querySelector('.splitter').getBoundingClientRect().toJSON()")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, at in ("mousePressed", x), ("mouseMoved", x - 80), ("mouseReleased", x - 80):
        tab.call("Input.dispatchMouseEvent", type=kind, x=at, y=y, button="left", buttons=1)
    assert abs(tab.value(width) - before) <= 2
    assert (
        tab.value("""[...document.querySelectorAll("td, .title span + span")].filter((e) => {
        const frame = e.closest(".scroll, .pane");
        return e.getBoundingClientRect().right > frame.getBoundingClientRect().right + 1;
        }).map((e) => e.textContent)""")
        == []
    ), "figures are cut off"


def names(tab):
    """The sample's kernel, and 200 of one template that differ in their last argument."""
    tab.resize(1280, 720)
    shown = tab.texts("#kernels td:first-child")
    assert len(set(shown)) == 201
    assert tab.value("""[...document.querySelectorAll("#kernels td")]
        .every((cell) => cell.scrollWidth <= cell.clientWidth)""")
    for typed, passed in [
        ("tilekernel<...>", 200),
        (shown[177], 1),
        ("cub:: SomeFunctorOfTheUser", 200),
        ("nothing like it", 0),
    ]:
        tab.type("#search", typed)
        assert len(tab.texts("#kernels tbody tr")) == passed, typed
    assert tab.texts("#matches") == ["No kernel's name matches the filter."]
    tab.type("#search", "scale")
    tab.load("Page.reload")
    assert tab.texts("#kernels td:first-child") == ["scale"] and tab.texts("#matches") == [
        "1 of 201"
    ]


def long(tab):
    """21,000 instructions that run once come before a loop on the same line."""
    tab.click("#source .row", "return I % I")
    tab.click("#source .row", "twice")
    one(tab.in_sight("#ptx .picked"), "ld.global.b32")
    assert tab.value("document.querySelectorAll('#ptx [data-ptx]').length") == 21_000 + 23


def comparison(tab):
    """../gate.cu: 512 warps load 32 times, from 4 sectors and then from 32."""
    assert tab.texts("#verdict") == ["Above the limit of 2%"]
    one(tab.texts("#findings li"), "sum, sectors")
    one(tab.texts("#changedLines .grew"), "65,536524,288+458,752+700.0%Sum += In[INDEX];")
    tab.click("#metrics td", "Thread-level")
    tab.load("Page.reload")
    assert tab.texts("#metricTitle") == ["Thread-level PTX instructions"]
    tab.back()
    assert tab.texts("#metricTitle") == ["Global and local sectors"]
    tab.click("#changedLines th button", "old")
    tab.type("#search", "sum")
    assert tab.texts("#changedLines [aria-sort=descending]") == ["old"]
    tab.type("#search", "nothing")
    assert tab.texts("#changedKernels tbody tr") == [] and tab.texts("#noKernels")


def measured(tab):
    """test/runtime/cupti/Inputs/h100.prof. The peaks are those of NVIDIA's data sheet, rounded."""
    tab.click("#kernels td", "wholes")
    tab.click("#source .row", "__sinf")
    one(tab.texts("#sass .picked"), "MUFU.SIN")
    tab.click("#sass .row", "MUFU.RCP")
    one(tab.texts("#ptx .exact"), "div.rn.f32")
    one(tab.texts("#source .picked"), "Rounds + 0.5F")

    assert tab.texts("#rooflineDevice") == ["NVIDIA H100 80GB HBM3, ≈3.35 TB/s"]
    one(tab.texts("#roofline text"), "fp32 66.9 T")
    tab.click("#kernels td", "chase")
    tab.value("""document.querySelector("#roofline [tabindex='0']").focus()""")
    tab.press("Enter")
    assert tab.texts("#kernelName") == ["wholes"] and tab.in_sight("#source .picked")
    one(tab.texts("#roofline circle"), "wholes: 0.25 FLOP/B")
    one(tab.texts("#timelineNote"), "true times")


def machine(tab):
    """test/traces/Inputs/recorded, whose `gather` reads at the square of each thread's number."""
    tab.click("#findings li", "gather: uncoalesced load")
    one(tab.in_sight("#sass .exact"), "LDG")
    tab.click("#accesses td", "st.global")
    one(tab.in_sight("#sass .exact"), "STG")


def caches(tab):
    """../reuse.cu, whose first kernel reads 1,024 sectors three times."""
    tab.click("#kernels tbody tr", "sweep")
    one(tab.texts("#cachesNote"), "modelled, not measured, for 2 launches")
    # With the 4 sectors that each launch stores.
    one(tab.texts("#caches circle"), "16 KiB: 6,152 misses")
    one(tab.texts("#caches circle"), "32 KiB: 2,056 misses")


def ranges(tab):
    """The `steps` and `names` of test/ranges."""
    names = tab.texts("#ranges td:first-child")
    assert names[:3] == ["step", "forward", "backward"] and names[-1] == "(in no range)"
    one(names, '"x" </script>')
    tab.click("#ranges td", "forward")
    tab.load("Page.reload")
    assert tab.texts("#rangeKernels tbody tr") == ["add3100.0%"]
    tab.click("#ranges td", "forward")
    tab.press("ArrowDown", "Enter")
    tab.click("#rangeKernels td", "scale")
    assert tab.texts("#kernelName") == ["scale"]

    tab.value("document.getElementById('timeline').focus()")
    seen = []
    for _ in range(6):
        tab.press("ArrowRight")
        seen += tab.texts("#hovered")
    one(seen, "step/forward: ")


def large(tab):
    """2,000 kernels."""
    assert len(tab.texts("#kernels tbody tr")) == 2000
    start = time.monotonic()
    tab.type("#search", "<1999>")
    tab.click("#kernels tbody tr:not([hidden])")
    assert tab.texts("#kernelName") == ["scale<1999>"]
    one(tab.texts("#source .row"), "twice")
    tab.click("#timeline")
    print(f"filtered, and showed a kernel, in {time.monotonic() - start:.2f} s")


with Browser() as browser:
    began = time.monotonic()
    browser.open(PAGE)
    print(f"opened in {time.monotonic() - began:.2f} s")
    globals()[SCENARIO](browser)
    shoot(browser, PAGE)
