# Made by `make schema` from the types in ratinglab/pipeline/config.py.
$schema: https://json-schema.org/draft/2020-12/schema
description: See config/README.md.
$defs:
  Derivation:
    additionalProperties: false
    properties:
      core:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
      thin:
        anyOf:
        - {$ref: '#/$defs/Thinning'}
        - {type: 'null'}
        default: null
      leak:
        anyOf:
        - {const: wcc, type: string}
        - {type: 'null'}
        default: null
    type: object
  Entry:
    additionalProperties: false
    properties:
      target:
        anyOf:
        - items: &id001 {type: string}
          type: array
        - *id001
      exclude:
        anyOf:
        - enum: [seen, target, none]
          type: string
        - {type: 'null'}
        default: null
      only:
        anyOf:
        - {type: string}
        - anyOf:
          - items: &id002 {type: string}
            type: array
          - *id002
        - {type: 'null'}
        default: null
      without:
        anyOf:
        - {type: string}
        - anyOf:
          - items: &id003 {type: string}
            type: array
          - *id003
        - {type: 'null'}
        default: null
      max_repeats:
        anyOf:
        - {minimum: 0, type: integer}
        - {type: 'null'}
        default: null
      gain:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
      core:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
      horizon:
        anyOf:
        - {gt: 0, type: number}
        - {type: 'null'}
        default: null
      windows:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
      until:
        anyOf:
        - {format: date-time, type: string}
        - {type: 'null'}
        default: null
      serve:
        anyOf:
        - enum: [batch, live, next]
          type: string
        - {type: 'null'}
        default: null
      refresh:
        anyOf:
        - {gt: 0, type: number}
        - {type: 'null'}
        default: null
      columns:
        anyOf:
        - anyOf:
          - items: &id004 {type: string}
            type: array
          - *id004
        - {type: 'null'}
        default: null
      sep:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
      item_sep:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
      decimal:
        anyOf:
        - enum: [., ',']
          type: string
        - {type: 'null'}
        default: null
      encoding: {default: utf-8, type: string}
      date_format:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      member:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      test_member:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      header:
        anyOf:
        - {type: boolean}
        - {type: 'null'}
        default: null
      layout:
        default: long
        enum: [long, wide]
        type: string
      where:
        anyOf:
        - items: &id005 {type: string}
          type: array
        - *id005
      unrated:
        anyOf:
        - items: &id006 {type: string}
          type: array
        - *id006
      skip_empty: {default: false, type: boolean}
      keep_outliers: {default: false, type: boolean}
      scale:
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - {type: number}
          - {type: number}
          type: array
        - {type: 'null'}
        default: null
      like:
        anyOf:
        - {type: number}
        - {type: 'null'}
        default: null
      values:
        additionalProperties: {type: number}
        type: object
      signal:
        anyOf:
        - enum: [ratings, counts]
          type: string
        - {type: 'null'}
        default: null
      duplicates:
        anyOf:
        - enum: [latest, first, last, mean, max, sum]
          type: string
        - {type: 'null'}
        default: null
      if_no_effect:
        default: stop
        enum: [stop, warn, pass]
        type: string
      max_bytes:
        anyOf:
        - {pattern: '^\s*(\d*\.?\d+)\s*(\w+)?', type: string}
        - {minimum: 0, type: integer}
        default: 16000000000
      max_rows: {default: 500000000, exclusiveMinimum: 0, type: integer}
      max_field: {default: 100000, exclusiveMinimum: 0, type: integer}
      title: {default: '', type: string}
      credit: {default: '', type: string}
      cite:
        anyOf:
        - items: &id007 {pattern: '^[A-Za-z0-9_:.-]+$', type: string}
          type: array
        - *id007
      terms: {default: '', type: string}
      domain: {default: '', type: string}
      family: {default: '', type: string}
      second_test_of:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      paper:
        anyOf:
        - enum: [first-paper, second-paper]
          type: string
        - {type: 'null'}
        default: null
      path:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      test:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      names:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      item_table:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      lists:
        additionalProperties: {type: string}
        type: object
      urls:
        anyOf:
        - items: &id008 {type: string}
          type: array
        - *id008
      checksum:
        anyOf:
        - {pattern: '^(md5|sha1|sha256|sha512):[0-9a-fA-F]+$', type: string}
        - {type: 'null'}
        default: null
      embedded: {default: false, type: boolean}
      supply:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      source:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      derive:
        anyOf:
        - {$ref: '#/$defs/Derivation'}
        - {type: 'null'}
        default: null
      rows:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
      users:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
      items:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
      split:
        anyOf:
        - default: [random]
          items: &id009 {type: string}
          minItems: 1
          type: array
        - *id009
      study_splits:
        additionalProperties:
          anyOf:
          - items: &id010 {type: string}
            type: array
          - *id010
        type: object
      drop_behind:
        anyOf:
        - {type: boolean}
        - {const: other-models, type: string}
        default: false
      split_time:
        anyOf:
        - {format: date-time, type: string}
        - {type: 'null'}
        default: null
      repeats:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
      scored_users:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
      candidates:
        anyOf:
        - enum: [catalogue, rated]
          type: string
        - {type: 'null'}
        default: null
      studies:
        anyOf:
        - default: [comparison]
          items: &id011 {type: string}
          type: array
        - *id011
      same_arms:
        additionalProperties:
          additionalProperties: {type: string}
          type: object
        type: object
    type: object
  Grid:
    additionalProperties: false
    properties:
      model: {type: string}
      transforms:
        anyOf:
        - default: [none]
          items: &id012 {type: string}
          type: array
        - *id012
      reference: {default: none, type: string}
      settings: {additionalProperties: true, type: object}
      thresholds:
        anyOf:
        - default: [like]
          items: &id013
            anyOf:
            - {type: number}
            - {pattern: '^(like|\d+(\.\d+)?%)$', type: string}
          minItems: 1
          type: array
        - *id013
      tuned: {default: false, type: boolean}
      derived:
        anyOf:
        - items: &id014 {type: string}
          type: array
        - *id014
    type: object
  Study:
    additionalProperties: false
    properties:
      title: {default: '', type: string}
      transforms:
        anyOf:
        - default: [default]
          items: &id015 {}
          minItems: 1
          type: array
        - *id015
      models:
        anyOf:
        - default: [default]
          items: &id016 {}
          minItems: 1
          type: array
        - *id016
      settings:
        additionalProperties: {additionalProperties: true, type: object}
        type: object
      reference: {default: null}
      signals:
        anyOf:
        - items: &id017 {}
          type: array
        - *id017
      metric: {default: null}
      relevant:
        anyOf:
        - enum: [liked, own-mean, graded]
          type: string
        - {type: 'null'}
        default: null
      budget:
        anyOf:
        - {exclusiveMinimum: 0, type: integer}
        - {type: 'null'}
        default: null
      split: {default: null}
      drop_behind:
        anyOf:
        - {type: boolean}
        - {const: other-models, type: string}
        default: false
      sweep:
        additionalProperties:
          anyOf:
          - items: &id018 {}
            minItems: 2
            type: array
          - *id018
        type: object
      against:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      per_user: {default: false, type: boolean}
      grids:
        anyOf:
        - patternProperties:
            ^[A-Za-z0-9][\w-]{0,59}$:
              anyOf:
              - {$ref: '#/$defs/Grid'}
              - {type: 'null'}
          type: object
        - {type: 'null'}
        default: null
      top:
        anyOf:
        - default: [10]
          items: &id019 {exclusiveMinimum: 0, type: integer}
          minItems: 1
          type: array
        - *id019
      protocols:
        anyOf:
        - default: [published, fair]
          items: &id020
            enum: [published, fair]
            type: string
          minItems: 1
          type: array
        - *id020
      metrics:
        anyOf:
        - items: &id021 {type: string}
          type: array
        - *id021
      figures:
        anyOf:
        - items: &id022 {type: string}
          type: array
        - *id022
      claims:
        anyOf:
        - enum: [first-paper, second-paper]
          type: string
        - {type: 'null'}
        default: null
    type: object
  Thinning:
    additionalProperties: false
    properties:
      per_user:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
      per_item:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
      density:
        anyOf:
        - {exclusiveMinimum: 0, maximum: 1, type: number}
        - {type: 'null'}
        default: null
    type: object
additionalProperties: false
properties:
  datasets:
    anyOf:
    - items: &id023 {type: string}
      minItems: 1
      type: array
    - *id023
  features:
    anyOf:
    - items: &id024 {exclusiveMinimum: 0, type: integer}
      minItems: 1
      type: array
    - *id024
  seed: {minimum: 0, type: integer}
  repeats: {exclusiveMinimum: 0, type: integer}
  delta: {exclusiveMaximum: 1, minimum: 0, type: number}
  candidates:
    enum: [catalogue, rated]
    type: string
  scored_users:
    anyOf:
    - {exclusiveMinimum: 0, type: integer}
    - {type: 'null'}
  tuning:
    additionalProperties:
      anyOf:
      - items: &id025
          additionalProperties: {type: number}
          type: object
        type: array
      - *id025
    type: object
  results: {pattern: '^[\w./][\w./-]*$', type: string}
  quick: {default: false, type: boolean}
  depends_on:
    anyOf:
    - items: &id026 {type: string}
      type: array
    - *id026
  catalog:
    additionalProperties: {$ref: '#/$defs/Entry'}
    type: object
  studies:
    additionalProperties: {$ref: '#/$defs/Study'}
    type: object
  derivations:
    additionalProperties: {$ref: '#/$defs/Derivation'}
    type: object
type: object
