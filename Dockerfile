# The bot. It runs from the bundle alone: no node_modules, git or Ansible.
FROM node:24-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --workspaces=false
COPY . .
RUN npm run build

FROM node:24-slim
WORKDIR /opt/cadastre
COPY --from=build /source/package.json /source/app.yml /source/LICENSE ./
# It runs no playbook, but the dashboard compares their digest with that of the last run.
COPY --from=build /source/ansible ansible
COPY --from=build /source/templates templates
COPY --from=build /source/dist dist
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 CADASTRE_BOT_CONFIG=/etc/cadastre/bot.yaml
USER 1000:1000
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.PORT + '/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["node", "dist/cadastre-bot.js"]
