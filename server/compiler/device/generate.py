"""Makes the crate's tables from Vulkan's registry.

    generate.py REGISTRY tables > src/registry/tables.rs
    generate.py REGISTRY roadmap > src/built_in/roadmap.json

REGISTRY is the folder of Vulkan's headers that holds vk.xml. Only what bears on a shader is kept: all
that enables something of SPIR-V, and the features, extensions and limits that the crate's code names.
"""

import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

MINORS = range(5)
NEVER = 255
CORE = "VkPhysicalDeviceFeatures"
# A target has these by their Vulkan names, since SPIR-V has no capability for them.
PLAIN_FEATURES = [
    "scalarBlockLayout",
    "shaderZeroInitializeWorkgroupMemory",
    "uniformBufferStandardLayout",
]


@dataclass
class Feature:
    member: str
    # The struct that has it alone or with its extension's other features, and that of a version.
    own_struct: str = ""
    version_struct: str = ""
    core_since: int = NEVER
    extensions: list[str] = field(default_factory=list)


def minor_of(name: str | None) -> int:
    found = re.fullmatch(r"VK_(?:[A-Z]+_)?VERSION_1_(\d)", name or "")
    return int(found[1]) if found else NEVER


def is_vulkan(element: Element, attribute: str) -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def rank(name: str) -> int:
    """Orders structs and extensions: the core's first, then Khronos's, then those of vendors."""
    author = re.match(r"VK_([A-Z]+)_", name) or re.search(r"([A-Z]{2,})$", name)
    return {None: 0, "KHR": 1, "EXT": 2}.get(author[1] if author else None, 3)


class Registry:
    def __init__(self, folder: Path) -> None:
        self.root = ElementTree.parse(folder / "vk.xml").getroot()
        self.structs = {
            it.attrib["name"]: it for it in self.root.iterfind("types/type[@category='struct']")
        }
        self.versions = [it for it in self.root.iterfind("feature") if is_vulkan(it, "api")]
        self.extensions = {
            it.attrib["name"]: it
            for it in self.root.iterfind("extensions/extension")
            if is_vulkan(it, "supported")
        }
        self.features: dict[str, Feature] = {}
        # By struct and member, the name of each feature whose member another feature has too.
        self.renamed: dict[tuple[str, str], str] = {}
        for name in sorted(self.structs, key=rank):
            if name == CORE or f"{CORE}2" in self.structs[name].get("structextends", ""):
                self.add_features(name)

    def canonical(self, struct: str) -> str:
        return self.structs[struct].get("alias", struct) if struct in self.structs else struct

    def declares(self, element: Element, struct: str) -> bool:
        types = element.iterfind("require/type")
        return any(self.canonical(it.attrib["name"]) == struct for it in types)

    def add_features(self, struct: str) -> None:
        versions = [it for it in self.versions if self.declares(it, struct)]
        since = min((minor_of(it.get("name")) for it in versions), default=NEVER)
        extensions = [name for name, it in self.extensions.items() if self.declares(it, struct)]
        if since == NEVER and not extensions:
            return
        for member in self.structs[struct].iterfind("member[type='VkBool32']/name"):
            name = member.text or ""
            feature = self.features.setdefault(name, Feature(name))
            if struct.startswith("VkPhysicalDeviceVulkan1"):
                feature.version_struct = struct
            else:
                if feature.own_struct:
                    key = name + extensions[0].split("_")[1]
                    self.renamed[struct, name] = key
                    feature = self.features[key] = Feature(name)
                feature.own_struct, feature.extensions = struct, sorted(extensions, key=rank)
            feature.core_since = min(feature.core_since, since)

    def key(self, struct: str, member: str) -> str:
        return self.renamed.get((self.canonical(struct), member), member)

    def ways(self) -> dict[str, list[tuple[str, ...]]]:
        """For each extension and capability of SPIR-V, the ways to have it."""
        ways: dict[str, list[tuple[str, ...]]] = {}
        for entry in [*self.root.iter("spirvextension"), *self.root.iter("spirvcapability")]:
            found = [self.way(it.attrib) for it in entry.iterfind("enable")]
            ways[entry.attrib["name"]] = list(dict.fromkeys(found))
        for name in PLAIN_FEATURES:
            ways[name[0].upper() + name[1:]] = [("Feature", name)]
        return ways

    def way(self, enable: dict[str, str]) -> tuple[str, ...]:
        if "version" in enable:
            return ("Version", enable["version"])
        if "extension" in enable:
            return ("Extension", enable["extension"])
        if "feature" in enable:
            return ("Feature", self.key(enable["struct"], enable["feature"]))
        return ("Property", enable["member"], enable["value"])

    def required_features(self) -> list[tuple[str, str]]:
        """Pairs of a version or an extension, and a feature that all its devices have."""
        pairs = []
        for element in [*self.versions, *self.extensions.values()]:
            for require in element.iterfind("require"):
                if "depends" not in require.attrib and is_vulkan(require, "api"):
                    for it in require.iterfind("feature"):
                        key = self.key(it.attrib["struct"], it.attrib["name"])
                        pairs.append((element.attrib["name"], key))
        return list(dict.fromkeys(pairs))

    def dependencies(self, extension: str, minor: int) -> set[str]:
        """The fewest extensions that must be enabled with one in a version."""
        text = self.extensions[extension].get("depends", "VK_VERSION_1_0")
        return self.fewest(re.findall(r"[\w:]+|[(),+]", text), minor) or set()

    def fewest(self, tokens: list[str], minor: int) -> set[str] | None:
        """Consumes an expression, whose operators apply from the left. None if it cannot hold."""
        left = self.term(tokens, minor)
        while tokens and (operator := tokens.pop(0)) != ")":
            right = self.term(tokens, minor)
            if operator == "+":
                left = None if left is None or right is None else left | right
            else:
                left = min((it for it in (left, right) if it is not None), key=len, default=None)
        return left

    def term(self, tokens: list[str], minor: int) -> set[str] | None:
        name = tokens.pop(0)
        if name == "(":
            return self.fewest(tokens, minor)
        if name not in self.extensions:
            return set() if minor_of(name) <= minor else None
        if minor_of(self.extensions[name].get("promotedto")) <= minor:
            return set()
        return {name} | self.dependencies(name, minor)

    def flags(self) -> dict[str, int]:
        """The single bits of stages and of subgroup operations, by each of their names."""
        prefixes = ("VK_SHADER_STAGE_", "VK_SUBGROUP_FEATURE_")
        enums = [it for it in self.root.iter("enum") if it.get("name", "").startswith(prefixes)]
        bits = {
            it.attrib["name"]: 1 << int(it.attrib["bitpos"]) for it in enums if it.get("bitpos")
        }
        aliases = [it.attrib for it in enums if it.get("alias") in bits]
        return bits | {it["name"]: bits[it["alias"]] for it in aliases}


class Selection:
    """The part of the registry that bears on a shader."""

    def __init__(self, registry: Registry) -> None:
        code = [it for it in (Path(__file__).parent / "src").rglob("*.rs") if it.stem != "tables"]
        texts = [it.read_text() for it in code if it.stem != "tests"]
        self.named = {word for text in texts for word in re.findall(r'"(\w+)[\["]', text)}
        self.ways = registry.ways()
        names = self.named | {way[1] for ways in self.ways.values() for way in ways}
        self.features = {key: it for key, it in registry.features.items() if key in names}
        names |= {name for it in self.features.values() for name in it.extensions}
        self.extensions = sorted(names & registry.extensions.keys())
        self.names = names


def text(value: object) -> str:
    """A Rust expression for a string, a number, a pair or a list."""
    if isinstance(value, list):
        return f"&[{', '.join(map(text, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(text, value))})"
    return json.dumps(value)


def print_table(name: str, row_type: str, rows: list[str]) -> None:
    print(f"\npub(crate) const {name}: &[{row_type}] = &[")
    print("".join(f"    {row},\n" for row in rows), end="];\n")


def print_tables(registry: Registry, selection: Selection) -> None:
    header = registry.root.findall("types/type[name='VK_HEADER_VERSION']/name")[0].tail or ""
    print(f"// Made by generate.py from Khronos's vk.xml, header version {header.strip()}.")

    def way(kind: str, *operands: str) -> str:
        values = [minor_of(operands[0])] if kind == "Version" else operands
        return f"Way::{kind}{text(tuple(values))}"

    rows = [
        f"({text(name)}, &[{', '.join(way(*it) for it in ways)}])"
        for name, ways in selection.ways.items()
    ]
    print_table("WAYS", "(&str, &[Way])", rows)

    rows = []
    for key, it in sorted(selection.features.items()):
        structs = (it.own_struct or it.version_struct, it.version_struct or it.own_struct)
        rows.append(f"feature{text((key, it.member, it.core_since, structs, it.extensions))}")
    print_table("FEATURES", "VulkanFeature", rows)

    renamed = [
        text((struct, member, key))
        for (canonical, member), key in sorted(registry.renamed.items())
        for struct in registry.structs
        if registry.canonical(struct) == canonical and member in selection.features
    ]
    print_table("RENAMED", "(&str, &str, &str)", renamed)

    required = [it for it in registry.required_features() if it[1] in selection.features]
    rows = [
        f"({way('Extension' if minor_of(by) == NEVER else 'Version', by)}, {text(key)})"
        for by, key in required
        if minor_of(by) != NEVER or by in selection.extensions
    ]
    print_table("REQUIRED", "(Way, &str)", rows)

    rows, of_instance = [], set()
    for name in selection.extensions:
        last = {it: minor for minor in MINORS for it in registry.dependencies(name, minor)}
        of_instance |= {it for it in last if registry.extensions[it].get("type") == "instance"}
        rows.append(text((name, sorted(last.items()))))
    print_table("EXTENSIONS", "(&str, &[(&str, u8)])", rows)
    print_table("INSTANCE_EXTENSIONS", "&str", [text(it) for it in sorted(of_instance)])
    print_table("FLAGS", "(&str, u64)", [text(it) for it in sorted(registry.flags().items())])


def print_roadmap(folder: Path, selection: Selection) -> None:
    def kept(value: dict[str, Any]) -> dict[str, Any]:
        parts = {
            name: kept(it) if isinstance(it, dict) else it
            for name, it in value.items()
            if isinstance(it, dict) or name in selection.names
        }
        return {name: it for name, it in parts.items() if it}

    whole = json.loads((folder / "profiles/VP_KHR_roadmap.json").read_text())
    capabilities = {name: kept(it) for name, it in whole["capabilities"].items()}
    profiles = {
        name: {key: it[key] for key in ("api-version", "profiles", "capabilities") if key in it}
        for name, it in whole["profiles"].items()
    }
    note = "Made by generate.py from Khronos's VP_KHR_roadmap.json."
    print(json.dumps({"$comment": note, "capabilities": capabilities, "profiles": profiles}, indent=1))


def main() -> None:
    folder, product = Path(sys.argv[1]), sys.argv[2]
    registry = Registry(folder)
    if product == "tables":
        print_tables(registry, Selection(registry))
    else:
        print_roadmap(folder, Selection(registry))


if __name__ == "__main__":
    main()
