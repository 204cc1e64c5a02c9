import { writeFileSync } from 'node:fs';

const report = process.env.PEAK_REPORT;
if (report) process.on('exit', () => writeFileSync(report, String(process.resourceUsage().maxRSS)));
