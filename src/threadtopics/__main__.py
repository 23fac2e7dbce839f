from threadtopics.execution.process import owned_process
from threadtopics.execution.watcher import watched


def main() -> None:
    with watched(), owned_process():
        from threadtopics import cli

        cli.main()


if __name__ == "__main__":
    main()
