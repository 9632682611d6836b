"""Clinal's entry point. Pool workers import it again, so it stays light."""

import os


def main() -> None:
    # By default idle BLAS threads spin for some 30 ms after each product, and starve other jobs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    from components.cli import run

    run()


if __name__ == "__main__":
    main()
