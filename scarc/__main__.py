"""The `scarc` program."""


def main() -> None:
    from scarc.cli.group import scarc

    scarc(prog_name="scarc")


if __name__ == "__main__":
    main()
