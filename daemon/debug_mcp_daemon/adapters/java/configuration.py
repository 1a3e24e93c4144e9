"""launch.json's type `java`."""

from debug_mcp_daemon.adapters.java import projects
from debug_mcp_daemon.adapters.support.launch_builder import LaunchBuilder, LaunchType


def _translate(builder: LaunchBuilder) -> None:
    fields = builder.fields
    project = fields.text("projectName")
    if builder.attach:
        builder.set(host=fields.text("hostName"))
        return
    main = fields.text("mainClass") or ""
    if main.endswith(projects.SUFFIXES):
        builder.set(program=main)
        return
    # Its file says which project or module it is in.
    name = main.rpartition("/")[2]
    file = f"{name.rpartition('.')[2]}.java"
    found = (it for it in projects.walk(builder.folder) if it.name == file) if main else ()
    sources = [it for it in found if projects.class_of(it) == name]
    sources.sort(key=lambda source: project not in source.parts)
    builder.set(program=next(iter(sources), builder.folder))
    fields.rest |= {"mainClass": main} if main else {}


JAVA = LaunchType(_translate, "stepFilters shortenCommandLine encoding timeout")
