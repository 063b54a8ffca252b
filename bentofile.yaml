service: ricecount.service.api:Counting
description: Counts rice panicles. POST a photo to /count in the multipart field `image`.
include:
  - /src/ricecount/**/*.py
  - /src/ricecount/service/portal/
  - /models/champion/
python:
  is_src_layout: true # the Bento carries ricecount's source, because the package is on no index
  lock_packages: false # locking needs the network
  packages:
    - fastapi>=0.115
    - httptools>=0.6
    - loky>=3.5
    - numpy>=2
    - openvino>=2026.1
    - openvino-telemetry>=2026.5
    - pillow>=11
    - pillow-heif>=1
    - platformdirs>=4
    - pydantic>=2.9
    - shapely>=2.1
    - simplejpeg>=1.8
    - uvicorn>=0.36
envs:
  - {name: BENTOML_DO_NOT_TRACK, value: "true"}
