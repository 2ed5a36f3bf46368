# Starts only when you ask for it.
id: greet
name: Greet

trigger: { type: manual }
parameters:
  name:
    type: string
    default: world
    description: Whom to greet

execute:
  type: shell
  command: scripts/greet.sh
  args: ["{parameters.name}"]
  timeout: { max_duration: 30s }
