import re
from pathlib import Path

import ocwprune

LAYERS = [
    ("errors", "compiled", "threads", "progress"),
    ("data",),
    ("model",),
    ("sampling",),
    ("selection",),
    ("results",),
    ("plots",),
    ("report",),
    ("result", "run", "api"),
    ("batch", "selector", "studies"),
    ("cli", "__main__"),
]


def test_nothing_imports_from_a_later_part():
    root = Path(ocwprune.__file__).parent
    height = {name: at for at, names in enumerate(LAYERS) for name in names}
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        own = path.relative_to(root).parts[0].removesuffix(".py")
        imports = re.findall(r'(?:from |import_module\(")ocwprune\.(\w+)', path.read_text("utf-8"))
        assert all(height[each] <= height[own] for each in imports), path
