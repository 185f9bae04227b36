#!/usr/bin/env bash
# Makes the Python environment in which `npm run test:interop` runs the outside peers. It fetches none of their code.
set -euo pipefail

folder=${1:?Usage: scripts/interop-env.sh <new folder>}
command -v micromamba >/dev/null || { echo 'This needs micromamba on PATH.' >&2; exit 1; }

# Starlette 1.x breaks OpenAN's registry.
micromamba create --yes --prefix "$(realpath -m "$folder")" --override-channels --channel conda-forge \
  python=3.13 httpx httpx-sse pydantic 'protobuf<7' google-api-core json-rpc googleapis-common-protos packaging \
  sse-starlette starlette=0.50 fastapi uvicorn grpcio grpcio-status cryptography pyjwt loguru limits openai environs \
  psycopg2 requests pyyaml pytest pytest-asyncio pytest-html jsonschema jinja2 python-dotenv python-multipart

echo "export INTEROP_PYTHON=$(realpath "$folder")/bin/python"
