# The Slack app for a bot with a public HTTPS address. Put that address in each request_url.
# Paste it at https://api.slack.com/apps, under Create New App, From a manifest.
display_information:
  name: Inquest
  description: Diagnoses Kubernetes incidents. It only reads.
features:
  bot_user:
    display_name: inquest
    always_online: true
  app_home:
    home_tab_enabled: false
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - chat:write
      - files:write
      - groups:history
      - im:history
      - reactions:write
      - users:read
settings:
  event_subscriptions:
    request_url: https://inquest.example.com/slack/events
    bot_events:
      - app_mention
      - message.channels
      - message.groups
      - message.im
  interactivity:
    is_enabled: true
    request_url: https://inquest.example.com/slack/interactions
  socket_mode_enabled: false
  org_deploy_enabled: false
  token_rotation_enabled: false
