site_name: threadtopics
use_directory_urls: false
theme:
  name: readthedocs
  # It would be fetched from another site.
  highlightjs: false
extra_css: [site.css]
# Under --strict, each of these fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Start:
      - Home and terms: index.md
      - Tutorial: tutorial.md
      - from-bertopic-or-stm.md
  - Fit:
      - inputs.md
      - platforms.md
      - chat.md
      - fitting.md
      - words.md
      - codebook.md
      - encoder.md
      - large-inputs.md
  - Read and tidy:
      - explorer.md
      - report.md
      - tidying.md
      - threads.md
  - Check:
      - coding.md
      - evaluation.md
  - Estimate, export and update:
      - statistics.md
      - effects.md
      - export.md
      - updating.md
  - Reference:
      - commands.md
      - api.md
      - run-folder.md
      - architecture.md
  - Methods:
      - leadbp.md
      - shifts.md
      - models.md
      - methods/intervals.md
      - methods/scores.md
      - methods/parts.md
  - Benchmarks:
      - benchmarks.md
      - benchmarks/intervals.md
      - benchmarks/parts.md
      - benchmarks/cost.md
      - leadlda-paper.md
