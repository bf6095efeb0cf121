"""Write the kernel files as a C table: embed.py OUTPUT.c KERNEL.cl..."""

import sys
from pathlib import Path


def main(output: str, *kernels: str) -> None:
    paths = [Path(kernel) for kernel in kernels]
    lines = ['#include "runtime/program.h"']
    for index, path in enumerate(paths):
        codes = ",".join(str(code) for code in path.read_bytes().decode("ascii").encode())
        lines.append(f"static const char text_{index}[] = {{{codes},0}};")
    lines.append("const kmcl_source kmcl_sources[] = {")
    lines += [f'{{"{path.parent.name}/{path.name}", text_{i}}},' for i, path in enumerate(paths)]
    lines.append("{0}};\n")
    Path(output).write_text("\n".join(lines), encoding="ascii")


if __name__ == "__main__":
    main(*sys.argv[1:])
