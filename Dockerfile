FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build
# The image holds what the npm package holds, less the optional packages, which only the build and `ballast up` use.
RUN mkdir /opt/ballast \
  && tar -xzf "$(npm pack --silent | tail -n 1)" -C /opt/ballast --strip-components 1 \
  && npm ci --omit=dev --omit=optional --workspaces=false --ignore-scripts \
  && mv node_modules /opt/ballast

FROM node:24-bookworm-slim
COPY --from=build /opt/ballast /opt/ballast
RUN ln -s /opt/ballast/bin/ballast.js /usr/local/bin/ballast && install -d -o node -g node /data /secrets /shop
ENV NODE_ENV=production NEXT_TELEMETRY_DISABLED=1
USER node
WORKDIR /data
EXPOSE 7400
ENTRYPOINT ["ballast"]
CMD ["server", "--host", "0.0.0.0"]
