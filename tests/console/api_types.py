"""Prints TypeScript declarations of the public API's JSON, so that the console is checked against proto/."""

import subprocess
import sys
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorSet
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

PROTO = Path(__file__).parents[2] / "proto"
PACKAGE = "worldkeep.v1"
NUMBERS = {Field.TYPE_FLOAT, Field.TYPE_DOUBLE, Field.TYPE_INT32, Field.TYPE_UINT32, Field.TYPE_SINT32}
WRAPPERS = {"BoolValue": "boolean", "Int32Value": "number", "UInt32Value": "number"}


def type_named(full_name: str) -> str:
    package, _, name = full_name.lstrip(".").rpartition(".")
    return name if package == PACKAGE else WRAPPERS.get(name, "string")


def type_of(field: Field) -> str:
    if field.type_name:
        single = type_named(field.type_name)
    else:
        single = (
            "number" if field.type in NUMBERS else "boolean" if field.type == Field.TYPE_BOOL else "string"
        )
    return f"{single}[]" if field.label == Field.LABEL_REPEATED else single


def interface(message: DescriptorProto) -> str:
    """Every field is optional, since one with its default value is left out."""
    fields = " ".join(f"{field.json_name}?: {type_of(field)};" for field in message.field)
    return f"interface {message.name} {{ {fields} }}"


def main() -> None:
    with tempfile.NamedTemporaryFile() as output:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", f"-o{output.name}"]
        subprocess.run([*protoc, *sorted(PROTO.glob("worldkeep/v1/*.proto"))], check=True)
        files = FileDescriptorSet.FromString(output.read()).file
    print("declare namespace V1 {")
    for file in files:
        for message in file.message_type:
            print(interface(message))
        for enum in file.enum_type:
            print(f"type {enum.name} =", " | ".join(f'"{value.name}"' for value in enum.value))
        for service in file.service:
            for method in service.method:
                types = (
                    f"request: {type_named(method.input_type)}; response: {type_named(method.output_type)}"
                )
                print(f'interface Methods {{ "{service.name}/{method.name}": {{ {types} }} }}')
    print("}")


if __name__ == "__main__":
    main()
