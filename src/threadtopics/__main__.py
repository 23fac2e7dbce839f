from threadtopics.execution.watcher import watched


def main() -> None:
    with watched():
        from threadtopics import cli

        cli.main()


if __name__ == "__main__":
    main()
