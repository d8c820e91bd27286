# Thirteen datasets in one table:  snakemake --cores 4 --configfile config/atlas.yaml
# A dataset that cannot be had is skipped, with a note. You supply Jester, Deskdrop and Taobao; the rest are downloaded.
# See docs/atlas.md.
results: results/atlas
datasets:
  - ml-latest-small
  - ml-100k
  - ml-1m
  - movietweetings-100k-core-5
  - filmtrust
  - xwines-slim-core-5
  - jester-1
  - coat
  - polis-vtaiwan
  - lastfm-2k
  - online-retail
  - deskdrop
  - taobao
  - coat-assigned # a second test of Coat, and no further dataset

studies:
  comparison:
    figures: []
    drop_behind: false
    transforms: # one more line, such as `- mine.py:rule`, puts your rule into every table
      - default

# The comparison alone, without the papers' studies, and with as many folds as `ratinglab compare` takes.
catalog:
  ml-latest-small: { studies: [comparison], repeats: 10 }
  ml-1m: { studies: [comparison] }
  # These are split by user too, to show where that finds another winner than the calendar.
  ml-100k: { studies: [comparison], split: [windows, rolling], repeats: 10 }
  movietweetings-100k-core-5: { split: [windows, rolling], repeats: 10 }
  polis-vtaiwan: { split: [windows, rolling], repeats: 10 }
  xwines-slim-core-5: { split: [windows, rolling], repeats: 10 }
