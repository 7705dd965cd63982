site_name: firth
site_description: Fast, exact count vectors for Python
strict: true
hooks: [docs/site_pages.py]  # adds the menu, the README and the API pages
exclude_docs: |
  site_pages.py
  __pycache__/
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md, src]

validation:
  omitted_files: warn
  anchors: warn

theme: readthedocs

markdown_extensions:
  - pymdownx.highlight: {use_pygments: false}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: {returns_multiple_items: false, returns_named_value: false}
            extensions: ["docs/site_pages.py:FenceDoctests"]
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
