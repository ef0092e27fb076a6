"""Work for a framework's kernels. The argument names it, and it prints hashes of its results."""

import hashlib
import os
import sys
import time


def show(*arrays):
    for array in arrays:
        print(hashlib.sha256(array.tobytes()).hexdigest())


def show_tensors(*tensors):
    show(*(tensor.detach().float().cpu().numpy() for tensor in tensors))


def training(mode):
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    import torch

    torch.manual_seed(0)
    torch.use_deterministic_algorithms(True)
    torch.backends.cuda.enable_cudnn_sdp(False)
    layer = torch.nn.TransformerEncoderLayer(512, 8, 2048, 0.0, "gelu", batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4, enable_nested_tensor=False).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), capturable=True)
    data = torch.randn(16, 512, 512, device="cuda")
    forward = torch.compile(model) if mode == "compiled" else model
    losses = torch.zeros(1, device="cuda")

    def step():
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = (forward(data) - data).square().mean()
        loss.backward()
        optimizer.step()
        losses.add_(loss.detach())

    start = time.perf_counter()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        step()
        step()
        torch.cuda.synchronize()
    first = time.perf_counter() - start
    run = step
    if mode == "graph":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        run = graph.replay
    times = []
    for _ in range(12):
        start = time.perf_counter()
        run()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    print(f"first steps {first:.2f} s, later {1000 * sorted(times)[6]:.2f} ms", file=sys.stderr)
    show_tensors(losses, *model.parameters())


def triton_kernels():
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def product(a, b, c, size, tile: tl.constexpr):
        rows = tl.program_id(0) * tile + tl.arange(0, tile)
        columns = tl.program_id(1) * tile + tl.arange(0, tile)
        total = tl.zeros((tile, tile), tl.float32)
        for start in range(0, size, 64):
            inner = start + tl.arange(0, 64)
            left = tl.load(a + rows[:, None] * size + inner[None, :])
            right = tl.load(b + inner[:, None] * size + columns[None, :])
            total = tl.dot(left, right, total)  # product
        tl.store(c + rows[:, None] * size + columns[None, :], total)

    @triton.jit
    def attention(q, k, v, out, length, tile: tl.constexpr):
        place = tl.arange(0, tile)[:, None] * 64 + tl.arange(0, 64)[None, :]
        own = tl.program_id(0) * tile * 64
        query = tl.load(q + own + place)
        most = tl.full((tile,), -1e30, tl.float32)
        weight = tl.zeros((tile,), tl.float32)
        total = tl.zeros((tile, 64), tl.float32)
        for start in range(0, length, tile):
            scores = tl.dot(query, tl.trans(tl.load(k + start * 64 + place))) / 8
            higher = tl.maximum(most, tl.max(scores, 1))
            shares = tl.exp(scores - higher[:, None])
            fade = tl.exp(most - higher)
            weight = weight * fade + tl.sum(shares, 1)
            values = tl.load(v + start * 64 + place)
            total = tl.dot(shares.to(tl.float16), values, total * fade[:, None])
            most = higher
        tl.store(out + own + place, total / weight[:, None])

    torch.manual_seed(0)
    a, b = torch.randn(2, 1024, 1024).half().cuda()
    for tile in (64, 128):
        c = torch.empty(1024, 1024, device="cuda")
        product[1024 // tile, 1024 // tile](a, b, c, 1024, tile, num_warps=tile // 16)
        show_tensors(c)
    out = torch.empty(1024, 64, device="cuda")
    attention[(8,)](a, b, a, out, 1024, 128)
    show_tensors(out)


def cupy_kernels():
    import cupy

    values = cupy.sin(cupy.arange(100_000, dtype=cupy.float32))
    source = 'extern "C" __global__ void twice(float *x) { x[threadIdx.x] *= 2; }'
    cupy.RawKernel(source, "twice")((1,), (100,), (values,))
    show(values.get(), cupy.sort(values).get(), cupy.cumsum(values > 0).get(), values.max().get())


def numba_kernels():
    import numpy as np

    # NumPy has dropped a name that Numba's CUDA target still uses.
    np.row_stack = np.vstack
    from numba import cuda

    @cuda.jit
    def collatz(out):
        index = cuda.grid(1)
        value = index + 1
        while value != 1:
            value = 3 * value + 1 if value % 2 else value // 2
            out[index] += 1

    out = cuda.to_device(np.zeros(4096, np.int32))
    collatz[32, 128](out)
    show(out.copy_to_host())


def jax_kernels():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import numpy as np

    values = jax.numpy.sin(jax.numpy.arange(65536.0)).reshape(256, 256)
    gradient = jax.jit(jax.grad(lambda x: (jax.nn.softmax(x) * jax.numpy.tanh(x)).sum()))
    show(np.asarray(gradient(values)), np.asarray(jax.numpy.sort(values)))


if sys.argv[1] in ("eager", "graph", "compiled"):
    training(sys.argv[1])
else:
    globals()[sys.argv[1] + "_kernels"]()
