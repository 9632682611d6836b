"""Clinal's entry point. Pool workers import it again, so it stays light."""


def main() -> None:
    from components.cli import run

    run()


if __name__ == "__main__":
    main()
