from giveway.links.drivers.espnow import GatewayCarrier

Gateway = GatewayCarrier  # Until its last user has moved to the drivers.
