"""`python -m notify.rpc.generate` compiles the .proto files, after one of them has changed."""

import sys
from importlib.resources import files
from pathlib import Path

from grpc_tools import protoc

ROOT = Path(__file__).resolve().parents[2]
PROTOS = sorted(Path(__file__).resolve().with_name("v1").glob("*.proto"))


def compile_protos(*outputs: str) -> None:
    includes = [f"-I{ROOT}", f"-I{files('grpc_tools') / '_proto'}"]
    if protoc.main(["protoc", *includes, *outputs, *map(str, PROTOS)]):
        sys.exit("The .proto files do not compile; protoc gives the reason above.")


if __name__ == "__main__":
    compile_protos(f"--python_out={ROOT}")
