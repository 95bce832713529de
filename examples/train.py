"""A few steps of PyTorch training, with worker processes and pinned batches.

./allocmatrix try -- python3 examples/train.py
"""

import torch
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
inputs = torch.randn(4096, 256)
targets = inputs @ torch.randn(256, 1)
batches = DataLoader(TensorDataset(inputs, targets), batch_size=64, num_workers=2, pin_memory=True)

model = torch.nn.Linear(256, 1).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.05)
losses = []
for batch, target in batches:
    prediction = model(batch.cuda(non_blocking=True))
    loss = torch.nn.functional.mse_loss(prediction, target.cuda(non_blocking=True))
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    losses.append(loss.item())

if not losses[-1] < losses[0] / 10:
    raise SystemExit(f"the loss went from {losses[0]} to {losses[-1]}")
print(f"loss {losses[0]:.1f} -> {losses[-1]:.3f}")
