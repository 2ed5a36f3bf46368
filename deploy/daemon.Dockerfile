# From the repository's root: docker build -f deploy/daemon.Dockerfile -t adispatchd .
FROM node:26-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
# tini reaps the hook scripts, which are detached from the daemon.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates curl git jq tini \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/adispatchd
COPY --from=build /source/package.json ./
COPY --from=build /source/node_modules node_modules
COPY --from=build /source/dist dist
COPY --from=build /source/examples examples
RUN ln -s /opt/adispatchd/dist/main.js /usr/local/bin/adispatch && install -d -o node -g node /var/lib/adispatch
ENV ADISPATCH_CONFIG_DIR=/var/lib/adispatch/config ADISPATCH_DATA_DIR=/var/lib/adispatch/data
USER 1000:1000
WORKDIR /var/lib/adispatch
ENTRYPOINT ["tini", "--", "adispatch"]
CMD ["start"]
