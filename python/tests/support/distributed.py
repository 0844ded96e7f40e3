"""One of two ranks that train a model together. It would hang if their step counts differed."""

import datetime
import json
import os
import sys
from pathlib import Path

import torch
import torch.distributed
from torch.utils.data import DataLoader

import tensorberg


def main(lake, name, rank, folder):
    table = tensorberg.local_catalog(lake).load_table(f"default.{name}")
    # One row more than 16 steps hold, and made before the process group exists.
    dataset = tensorberg.scan(table, "id < 513").to_torch_dataset(16, shuffle=True)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    torch.distributed.init_process_group(
        "gloo", f"file://{folder}/group", datetime.timedelta(seconds=120), world_size=2, rank=int(rank)
    )
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 1))
    optimizer, epochs = torch.optim.SGD(model.parameters(), 0.1), []
    for epoch, loader in enumerate(
        [dataset, DataLoader(dataset, None, num_workers=1, multiprocessing_context="spawn")]
    ):
        dataset.set_epoch(epoch)
        epochs.append([])
        for batch in loader:
            optimizer.zero_grad()
            model(batch["emb"]).square().mean().backward()
            optimizer.step()
            epochs[-1].append(batch["id"].tolist())
    Path(folder, f"{rank}.json").write_text(json.dumps({"epochs": epochs, "weights": model.module.weight.tolist()}))
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
