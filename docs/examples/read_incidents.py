"""Prints Jamwatch's incidents from another xApp, with OSC's SDL wrapper and the RIC's DBAAS_* variables."""

from ricxappframe.xapp_sdl import SDLWrapper

for key, record in sorted(SDLWrapper().find_and_get("jamwatch", "incident:").items()):
    if record["format_version"] == 1:
        incident = record["incident"]
        print(f"{key.removeprefix('incident:')} {incident['outcome'] or 'open'}: {incident['reason']}")
