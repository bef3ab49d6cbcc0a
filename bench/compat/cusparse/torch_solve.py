"""Times torch.triangular_solve on the lower triangles of the meshes, in the lines that solvers.cpp prints."""

import itertools
import statistics
import time

import torch

# The sides of the grid, whether corners are neighbours, and the unknowns of a node.
MESHES = {
    "2d-100": ((100, 100), False, 1),
    "2d-2000": ((2000, 2000), False, 1),
    "3d7-160": ((160, 160, 160), False, 1),
    "3d27-100": ((100, 100, 100), True, 1),
    "fem3-50": ((50, 50, 50), True, 3),
}


def lower_triangle(sides: tuple[int, ...], corners: bool, unknowns: int) -> torch.Tensor:
    steps = [s for s in itertools.product((-1, 0, 1), repeat=len(sides)) if corners or sum(map(abs, s)) <= 1]
    strides = torch.tensor([sides[0] ** k for k in reversed(range(len(sides)))], device="cuda")
    rows = torch.arange(sides[0] ** len(sides) * unknowns, device="cuda")[:, None]
    places = (rows // unknowns // strides % sides[0])[:, None, :] + torch.tensor(steps, device="cuda")
    inside = ((places >= 0) & (places < sides[0])).all(2).repeat_interleave(unknowns, 1)
    columns = ((places * strides).sum(2, keepdim=True) * unknowns + torch.arange(unknowns, device="cuda")).flatten(1)
    stored = inside & (columns <= rows)
    values = torch.where(columns == rows, len(steps) * unknowns - 1, -1)[stored].double()
    offsets = torch.cat([rows[0], stored.sum(1).cumsum(0)])
    return torch.sparse_csr_tensor(offsets, columns[stored], values, (len(rows), len(rows)))


def main() -> None:
    for name, mesh in MESHES.items():
        a = lower_triangle(*mesh)
        for columns in (1, 8):
            b = torch.ones(a.shape[0], columns, dtype=torch.float64, device="cuda")
            times = []
            for _ in range(4):
                torch.cuda.synchronize()
                start = time.perf_counter()
                x = torch.triangular_solve(b, a, upper=False).solution
                torch.cuda.synchronize()
                times.append(1e3 * (time.perf_counter() - start))
            residual = float((a @ x[:, 0].contiguous() - 1).abs().max())
            if not residual < 1e-13:
                raise ArithmeticError(f"the residual on {name} is {residual}")
            print(f"torch-{columns} {name} {statistics.median(times[1:]):.4g} ms, residual {residual:.2g}", flush=True)


if __name__ == "__main__":
    main()
