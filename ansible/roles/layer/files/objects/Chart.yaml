apiVersion: v2
name: cadastre-objects
description: The manifests given as the value `objects`, unchanged.
version: 1.0.0
