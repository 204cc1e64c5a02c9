import type { FakeApp, Installation } from '../app.ts';
import type { Call, Routes } from '../call.ts';
import { found, type Permissions, Refusal } from '../model.ts';
import { repositoryView, userView } from '../views.ts';

const HOUR = 3_600_000;

function authenticatedApp({ github, request }: Call): FakeApp {
  github.app.authenticate(request.token);
  return github.app;
}

function installationView(app: FakeApp, { id, repositories, permissions }: Installation) {
  const account = userView(repositories[0]?.split('/')[0] ?? 'example');
  return {
    id,
    app_id: app.id,
    app_slug: app.slug,
    account,
    permissions,
    repository_selection: 'selected',
  };
}

export const apps: Routes = {
  'apps/get-authenticated'(call) {
    const { id, slug } = authenticatedApp(call);
    return [200, { id, slug, name: slug, owner: userView('example') }];
  },

  'apps/create-from-manifest'({ github: { app, url, webhooks } }) {
    const credentials = { pem: app.privateKey, webhook_secret: webhooks.secret };
    return [
      201,
      {
        id: app.id,
        owner: userView('example'),
        html_url: `${url}/apps/${app.slug}`,
        ...credentials,
      },
    ];
  },

  'apps/list-installations'(call) {
    const app = authenticatedApp(call);
    return [
      200,
      call.page(app.installations).map((installation) => installationView(app, installation)),
    ];
  },

  'apps/get-repo-installation'(call) {
    const app = authenticatedApp(call);
    const installation = found(
      app.installationFor(`${call.parameter('owner')}/${call.parameter('repo')}`),
    );
    return [200, installationView(app, installation)];
  },

  'apps/create-installation-access-token'(call) {
    const { installations, login } = authenticatedApp(call);
    const installation = found(
      installations.find(({ id }) => id === Number(call.parameter('installation_id'))),
    );
    const { repositories: names, permissions = installation.permissions } = call.body<{
      repositories?: string[];
      permissions?: Permissions;
    }>();
    const held = new Map(Object.entries({ metadata: 'read', ...installation.permissions }));
    if (
      Object.entries(permissions).some(
        ([scope, level]) => held.get(scope) !== 'write' && held.get(scope) !== level,
      )
    ) {
      throw new Refusal(422, 'The permissions requested are not granted to this installation.');
    }
    const repositories = installation.repositories.filter(
      (name) => names?.includes(name.replace(/.*\//, '')) ?? true,
    );
    if (names && repositories.length < names.length) {
      throw new Refusal(422, 'There is at least one repository that does not exist.');
    }
    const expiresAt = Date.now() + HOUR;
    const token = call.github.token({
      login,
      permissions,
      repositories,
      installation: installation.id,
      expiresAt,
    });
    return [
      201,
      {
        token,
        permissions,
        expires_at: new Date(expiresAt).toISOString(),
        repository_selection: 'selected',
      },
    ];
  },

  'apps/list-repos-accessible-to-installation'(call) {
    const { repositories: names } = call.grant;
    const all = [...call.github.repositories.values()].filter(
      ({ fullName }) => names?.includes(fullName) ?? true,
    );
    return [
      200,
      { total_count: all.length, repositories: call.page(all).map((one) => repositoryView(one)) },
    ];
  },
};
