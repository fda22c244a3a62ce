apiVersion: v2
name: jamwatch-rapp
description: Records Jamwatch's reports, tunes it on labels, and rolls policies out over A1
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.21.0-0"
