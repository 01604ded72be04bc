# Builds each commit on eight runners. Copy it to .gitlab-ci.yml.
#
# Set STACKBUILD_REMOTE_CACHE, AWS_REGION and a key that can only read (AWS_ACCESS_KEY_ID,
# AWS_SECRET_ACCESS_KEY) as variables, and WRITER_KEY_ID and WRITER_SECRET as protected ones.
stages: [build, merge]

default:
  before_script:
    - ./install-stackbuild

build:
  stage: build
  parallel: 8
  script:
    - write=false
    - if [ -n "$WRITER_KEY_ID" ]; then write=true; export AWS_ACCESS_KEY_ID="$WRITER_KEY_ID" AWS_SECRET_ACCESS_KEY="$WRITER_SECRET"; fi
    - stackbuild run --locked --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --remote-cache-write="$write" --out "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    expire_in: 1 day
    paths: [shards]

merge:
  stage: merge
  script:
    - stackbuild merge --locked shards/*
  artifacts:
    paths: [dist]
