"""The two fields of a log that can hold a name or a path. Only what is known to be neither is kept."""

import re

WITHHELD = "X"
_RELEASE_WORD = re.compile(
    r"""[a-z]? \d* | [a-z]{2} | g?[0-9a-f]{7,} | deb\d+u\d+
      | (?: rc | rt | next | tip | mm | stable | mainline | lts | dirty | debug | test | custom | default
          | amd | generic | lowlatency | oem | cloud | virt | aws | azure | gcp | gke | kvm | xen | intel
          | deb | bpo | el | fc | amzn | azl | arch | zen | gentoo | pve | (?:el\d+)?uek | microsoft
          | standard | wsl | linuxkit | hardened | cachyos | manjaro | elrepo ) \d*""",
    re.VERBOSE | re.IGNORECASE,
)
_SETTING = re.compile(
    r"""-?\d+[kmg]? | \d+-\d+ | 0x[0-9a-f]+ | [a-z]? | on | off | yes | no | true | false | auto | force
      | full | none | never | always | nosmt | poll | halt | tsc | hpet""",
    re.VERBOSE | re.IGNORECASE,
)


def public_release(release: str) -> str:
    """Whoever builds Linux can add to its release: `6.12.0-alice+` becomes `6.12.0-X+`."""
    return re.sub(
        r"[^-+._~]+", lambda word: word[0] if _RELEASE_WORD.fullmatch(word[0]) else WITHHELD, release
    )


def public_arguments(command_line: str) -> str:
    """Keeps the values that are numbers or switches: `hostname=lab7` becomes `hostname=X`."""
    return " ".join(map(_public_argument, command_line.split()))


def _public_argument(word: str) -> str:
    name, equals, value = word.partition("=")
    if not re.fullmatch(r"[\w.-]+", name):
        return WITHHELD
    is_setting = all(map(_SETTING.fullmatch, value.split(",")))
    return f"{name}{equals}{value if is_setting else WITHHELD}"


PUBLIC = {"begin": ("host_args", public_arguments), "machine": ("linux", public_release)}
"""By the type of record: its field, and what to keep of that."""
