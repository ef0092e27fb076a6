"""Makes a NaN in a PyTorch model or in a Triton kernel, as the argument says."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def normalise(x, out):
    values = tl.load(x + tl.arange(0, 256))
    grown = tl.exp(values * 100)
    faded = grown * tl.exp(values * -200)  # planted
    tl.store(out + tl.arange(0, 256), faded)


class Logarithm(torch.nn.Module):
    def forward(self, x):
        return torch.log(x - 0.5)


torch.manual_seed(0)
data = torch.rand(8, 256).cuda()
if sys.argv[1] == "triton":
    normalise[(1,)](data, data)
else:
    layers = [torch.nn.LayerNorm(256), torch.nn.GELU(), torch.nn.Softmax(1), Logarithm()]
    data = torch.nn.Sequential(*layers, torch.nn.Tanh()).cuda()(data) * 2
print("has NaN:", bool(data.cpu().isnan().any()))
