# The demo's network. Move the alarm and the dark port to the other city, and the verdict moves with them.

# What the host knows: each line's access port, by the agent that manages that end.
lines:
  SPN-1042:
    SPN Domain Agent City1: SH-PE1/0/3
    SPN Domain Agent City2: GZ-PE7/1/2
  SPN-2077:
    SPN Domain Agent City1: SH-PE2/0/1
    SPN Domain Agent City2: GZ-PE7/1/4

# What each city knows of its own network.
cities:
  - agent: SPN Domain Agent City1
    city: Shanghai 上海
    ports:
      - { name: SH-PE1/0/3, up: true, rxPowerDbm: -8.1 }
      - { name: SH-PE2/0/1, up: true, rxPowerDbm: -9.4 }
    alarms:
      - { port: SH-PE2/0/1, name: TEMP_HIGH, severity: minor, cause: the board runs warm }
  - agent: SPN Domain Agent City2
    city: Guangzhou 广州
    ports:
      - { name: GZ-PE7/1/2, up: false, rxPowerDbm: -40 }
      - { name: GZ-PE7/1/4, up: true, rxPowerDbm: -7.7 }
    alarms:
      - { port: GZ-PE7/1/2, name: ETH_LOS, severity: critical, cause: the access fibre is cut }
