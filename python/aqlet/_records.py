"""The text of the classes that only hold values, such as DeviceInfo."""


def describe(record: object) -> str:
    kind = type(record)
    fields = {name: getattr(record, name) for name, member in vars(kind).items() if isinstance(member, property)}
    shown = (f"{name}={'[...]' if value and isinstance(value, list) else repr(value)}" for name, value in fields.items())
    return f"{kind.__name__}({', '.join(shown)})"
