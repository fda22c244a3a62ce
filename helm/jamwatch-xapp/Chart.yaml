apiVersion: v2
name: jamwatch-xapp
description: Detects jamming from per-UE KPM reports on an OSC near-RT RIC
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.21.0-0"
