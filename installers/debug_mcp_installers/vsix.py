"""Packs the editor extension. A .vsix is a zip file with two manifests beside the sources."""

import io
import json
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from debug_mcp_common.errors import BadInput
from debug_mcp_common.files import write_atomically
from debug_mcp_registry.version import __version__

IDENTIFIER = "debug-mcp.debug-mcp"

_CONTENT_TYPES = """\
<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension=".js" ContentType="application/javascript"/>
  <Default Extension=".json" ContentType="application/json"/>
  <Default Extension=".md" ContentType="text/markdown"/>
  <Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>
"""
_MANIFEST = """\
<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"/>
    <DisplayName>{displayName}</DisplayName>
    <Description>{description}</Description>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json"/>
  </Assets>
</PackageManifest>
"""


def build(file: Path, tools: Sequence[dict[str, Any]], installed_by: Sequence[str] = ()) -> None:
    """`tools` are MCP's listings. With `installed_by`, the extension runs that command."""
    if file.suffix != ".vsix":
        raise BadInput(f"{file} must end in .vsix, or editors will not take it.")
    sources = _sources()
    package = json.loads((sources / "package.json").read_bytes())
    del package["scripts"], package["devDependencies"]
    package["version"] = ".".join(re.findall(r"\d+", __version__)[:3])
    package["contributes"]["languageModelTools"] = [_chat_tool(tool) for tool in tools]
    if installed_by:
        package["installedBy"] = list(installed_by)
    texts = {key: escape(value) for key, value in package.items() if isinstance(value, str)}

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", _CONTENT_TYPES)
        archive.writestr("extension.vsixmanifest", _MANIFEST.format_map(texts))
        archive.writestr("extension/package.json", json.dumps(package, indent=2))
        for path in [sources / "README.md", *sorted(sources.glob("src/*.js"))]:
            archive.writestr(f"extension/{path.relative_to(sources).as_posix()}", path.read_bytes())
    write_atomically(file, content.getvalue(), new_mode=0o644)


def _sources() -> Path:
    """In a checkout they are at its top. The wheel carries them inside this package."""
    here = Path(__file__).parent
    checkout = here.parents[1]
    return (checkout if here.parent.name == "installers" else here) / "vscode"


def _chat_tool(tool: dict[str, Any]) -> dict[str, Any]:
    name = f"debugMcp_{tool['name']}"
    return {
        "name": name,
        "toolReferenceName": name,
        "displayName": tool["name"].replace("_", " ").capitalize(),
        "modelDescription": tool["description"],
        "inputSchema": tool["inputSchema"],
        "canBeReferencedInPrompt": True,
        "when": "config.debugMcp.languageModelTools",
        # The extension asks the user before it runs any other.
        "tags": ["read-only"] if tool["annotations"]["readOnlyHint"] else [],
    }
