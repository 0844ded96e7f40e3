"""Two ranks that train a model together. They would hang if their step counts differed."""

import datetime
import json
import os
import sys
from pathlib import Path

import torch
import torch.distributed
import torch.multiprocessing
from torch.utils.data import DataLoader

import tensorberg


def train(rank, model, optimizer, lake, name, folder):
    table = tensorberg.local_catalog(lake).load_table(f"default.{name}")
    # One row more than 16 steps hold, and made before the process group exists.
    dataset = tensorberg.scan(table, "id < 513").to_torch_dataset(16, shuffle=True)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    torch.distributed.init_process_group(
        "gloo", f"file://{folder}/group", datetime.timedelta(seconds=120), world_size=2, rank=rank
    )
    model, epochs = torch.nn.parallel.DistributedDataParallel(model), []
    # A spawned worker is in no process group, and left to itself would take rank 0.
    method = "spawn" if rank else "fork"
    for epoch, loader in enumerate([dataset, DataLoader(dataset, None, num_workers=1, multiprocessing_context=method)]):
        dataset.set_epoch(epoch)
        epochs.append([])
        for batch in loader:
            optimizer.zero_grad()
            model(batch["emb"]).square().mean().backward()
            optimizer.step()
            epochs[-1].append(batch["id"].tolist())
    Path(folder, f"{rank}.json").write_text(json.dumps({"epochs": epochs, "weights": model.module.weight.tolist()}))
    torch.distributed.destroy_process_group()


def main(*arguments):
    # An optimizer imports much of torch, which forked ranks then need not import again.
    model = torch.nn.Linear(8, 1)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    torch.multiprocessing.start_processes(train, (model, optimizer, *arguments), nprocs=2, start_method="fork")


if __name__ == "__main__":
    main(*sys.argv[1:])
