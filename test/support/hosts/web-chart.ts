import { BUSYBOX } from './operator.ts';

export const NODE_PORT = 30080;

/** A repository with the step `web`: a chart whose pod answers on a NodePort. */
export const WEB_STEP = {
  'cadastre.yaml': `format: 1
steps:
  web:
    chart: {path: charts/web, namespace: web, values: {greeting: hello}}
    signal: {kind: Deployment, namespace: web, name: web}
`,
  'charts/web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  'charts/web/templates/web.yaml': `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: web
          image: ${BUSYBOX}
          command: [sh, -c, "echo {{ .Values.greeting }} >/tmp/index.html && exec httpd -f -p 8080 -h /tmp"]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: NodePort
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080, nodePort: ${NODE_PORT}}]
`,
};
