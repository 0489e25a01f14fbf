"""Fails if a link in the manual leads to no file, or to no heading: check_links.py ROOT"""

import re
import sys
from pathlib import Path


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


root = Path(sys.argv[1])
links = [(page, link) for page in [*root.glob("*.md"), *root.glob("docs/**/*.md")]
         for link in re.findall(r"\]\(([^):\s]+)\)", re.sub(r"`[^`]*`", "", prose_of(page)))]
broken = 0
for page, link in links:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not target.exists() or (anchor and anchor not in anchors_of(target)):
        print(f"{page.relative_to(root)}: {link}")
        broken += 1
print(f"{broken} of {len(links)} links are broken")
sys.exit(broken > 0 or not links)
