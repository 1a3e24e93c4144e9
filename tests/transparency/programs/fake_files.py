from pathlib import Path

from pyfakefs.fake_filesystem_unittest import Patcher


def main():
    with Patcher() as patcher:
        patcher.fs.create_file("/data/a.txt", contents="one\ntwo")
        with Path("/data/a.txt").open() as file:
            first = file.readline()
            print(first, file.read())


main()
