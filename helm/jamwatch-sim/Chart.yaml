apiVersion: v2
name: jamwatch-sim
description: Simulated E2 nodes for a real RIC, or with a stand-in for one
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.21.0-0"
