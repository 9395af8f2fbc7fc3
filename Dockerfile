FROM python:3.11-slim AS build
WORKDIR /source
COPY requirements.txt requirements-dev.txt ./
RUN python -m venv /opt/flowloom && /opt/flowloom/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
# requirements-dev.txt has the same pins, and those of the extra too.
RUN /opt/flowloom/bin/pip install --no-cache-dir --constraint requirements-dev.txt ".[postgres]"

FROM python:3.11-slim
# The built-in model needs the OpenMP runtime.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 flowloom && install -d -o flowloom -m 700 /data
COPY --from=build /opt/flowloom /opt/flowloom
ENV PATH=/opt/flowloom/bin:$PATH FLOWLOOM_HOME=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
USER flowloom
WORKDIR /data
VOLUME /data
EXPOSE 8501
ENTRYPOINT ["flowloom"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8501", "--no-browser"]
