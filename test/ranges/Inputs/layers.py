"""Two steps of a small model, with a range for each step, pass and layer."""

import torch
from torch.cuda import nvtx

model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.GELU()).cuda()
for name, layer in model.named_children():
    layer.register_forward_pre_hook(lambda *_, name=name: nvtx.range_push(name) and None)
    layer.register_forward_hook(lambda *_: nvtx.range_pop() and None)

data = torch.ones(512, 256, device="cuda")
for _ in range(2):
    with nvtx.range("step"):
        with nvtx.range("forward"):
            loss = model(data).sum()
        with nvtx.range("backward"):
            loss.backward()
torch.cuda.synchronize()
