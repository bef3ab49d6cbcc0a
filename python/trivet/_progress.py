"""Progress bars on the standard error. The extension reports about twenty times a second."""

import contextlib
from collections.abc import Callable, Iterator

import tqdm


@contextlib.contextmanager
def progress_bar(shown: bool, title: str, unit: str, figure: str = "") -> Iterator[Callable[..., None] | None]:
    """Gives a listener for (count, figure) or, if there is no ``figure``, for (stage, done, total)."""
    if not shown:
        yield None
        return
    with tqdm.tqdm(desc=title, unit=f" {unit}", leave=False) as bar:

        def count(done: int, value: float) -> None:
            bar.set_postfix_str(f"{figure} {value:.3g}", refresh=False)
            bar.update(done - bar.n)

        def stages(stage: str, done: int, total: int) -> None:
            if stage != bar.desc or done < bar.n:
                bar.set_description_str(stage, refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)

        yield count if figure else stages
