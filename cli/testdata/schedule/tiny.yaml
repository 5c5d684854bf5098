issue_width: 1
registers: 3
classes: {load: {latency: 2}, store: {latency: 1}, mul: {latency: 2}, mac: {latency: 2}}
