"""Renders each task template of a2a-t-sdk-python with its own renderer, and prints the prompts as JSON."""

import json
import re
import sys
from pathlib import Path

from a2a_t.prompt.task_rendering.task_prompt_renderer import TaskPromptRenderer

root = Path(sys.argv[1])
prompts = []
for file in sorted(root.glob("*/**/template.md")):
    *uri, language, _ = file.relative_to(root).parts
    if uri[0] == "Negotiation-T":
        continue
    template = file.read_text(encoding="utf-8")
    for value in ("A value\n### Its own part\n1. An item", ""):
        slots = {name: value for name in re.findall(r"\{\{(.+?)\}\}", template)}
        text = TaskPromptRenderer().render(
            template_text=template, slots=slots, scenario_code="", language=language, description=""
        )
        filled = slots if value else {}
        prompts.append({"templateUri": "/".join(uri), "language": language, "slots": filled, "text": text})
print(json.dumps(prompts))
