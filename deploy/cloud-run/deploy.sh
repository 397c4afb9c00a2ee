#!/usr/bin/env bash
# Creates or updates the bot on Cloud Run, with its service account, secrets and Redis. It is safe to run again.
# docs/install.md lists the variables.
set -euo pipefail

: "${PROJECT:?set it to the Google Cloud project}" "${REGION:?set it to a region, such as europe-west1}"
: "${IMAGE:?set it to the image that you pushed}"
: "${SERVICE:=inquest}" "${NETWORK:=default}" "${SUBNET:=default}" "${CHANNELS:=}" "${CONFIG:=}" "${EXTRA_ROLES:=}"
ACCOUNT=$SERVICE@$PROJECT.iam.gserviceaccount.com
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

google() { gcloud --project "$PROJECT" --quiet "$@"; }
exists() { google "$@" >/dev/null 2>&1; }
fail() { echo "$1" >&2; exit 1; }

# A new service account takes a moment to be known everywhere.
grant() {
  local attempt
  for attempt in 1 2 3 4 5; do
    google "$@" --member "serviceAccount:$ACCOUNT" --condition None >/dev/null && return
    sleep $((attempt * 3))
  done
  fail "could not run: gcloud $*"
}

is_stored() { exists secrets versions describe latest --secret "$SERVICE-$1"; }

# Stores a value unless it is empty or unchanged, lets the bot read that one secret, and prints its version.
# The service names versions, so that a changed secret makes a new revision.
store() {
  local secret=$SERVICE-$1 value=$2 version
  exists secrets describe "$secret" || google secrets create "$secret" --replication-policy automatic >&2 || exit
  if [[ -n $value && $value != "$(google secrets versions access latest --secret "$secret" 2>/dev/null)" ]]; then
    printf %s "$value" | google secrets versions add "$secret" --data-file - >&2 || fail "could not store $secret"
  fi
  grant secrets add-iam-policy-binding "$secret" --role roles/secretmanager.secretAccessor
  version=$(google secrets versions describe latest --secret "$secret" --format 'value(name)') || exit
  echo "${version##*/}"
}

command -v envsubst >/dev/null || fail "install envsubst, which comes with gettext"
[[ -z $CONFIG || -s $CONFIG ]] || fail "CONFIG names $CONFIG, which is missing or empty"
[[ -n ${SLACK_BOT_TOKEN:-} ]] || is_stored bot-token || fail "set SLACK_BOT_TOKEN for the first run"
[[ -n ${SLACK_SIGNING_SECRET:-} ]] || is_stored signing-secret || fail "set SLACK_SIGNING_SECRET for the first run"

google services enable {run,redis,secretmanager,compute,iam,logging,monitoring}.googleapis.com
exists iam service-accounts describe "$ACCOUNT" || google iam service-accounts create "$SERVICE" --display-name Inquest
read -ra extra_roles <<<"$EXTRA_ROLES"
for role in roles/logging.viewer roles/monitoring.viewer ${extra_roles[@]+"${extra_roles[@]}"}; do
  grant projects add-iam-policy-binding "$PROJECT" --role "$role"
done

# The basic tier has no replica, and may lose waiting questions when it restarts.
exists redis instances describe "$SERVICE" --region "$REGION" ||
  google redis instances create "$SERVICE" --region "$REGION" --network "$NETWORK" --tier "${REDIS_TIER:-standard}" \
    --size 1 --redis-version redis_7_2 --redis-config maxmemory-policy=noeviction \
    --enable-auth --transit-encryption-mode server-authentication
redis() { google redis instances "$1" "$SERVICE" --region "$REGION" --format "$2"; }
password=$(redis get-auth-string 'value(authString)')
address=$(redis describe 'value[separator=":"](host,port)')
authorities=$(redis describe 'value[delimiter="\n"](serverCaCerts[].cert)')

config='' webhook_token=''
is_stored config || config='{}'
[[ -z $CONFIG ]] || config=$(<"$CONFIG")
is_stored webhook-token || webhook_token=$(openssl rand -hex 32)

BOT_TOKEN_VERSION=$(store bot-token "${SLACK_BOT_TOKEN:-}")
SIGNING_SECRET_VERSION=$(store signing-secret "${SLACK_SIGNING_SECRET:-}")
WEBHOOK_TOKEN_VERSION=$(store webhook-token "$webhook_token")
REDIS_URL_VERSION=$(store redis-url "rediss://:$password@$address")
REDIS_CA_VERSION=$(store redis-ca "$authorities")
CONFIG_VERSION=$(store config "$config")

export PROJECT IMAGE SERVICE NETWORK SUBNET CHANNELS ACCOUNT BOT_TOKEN_VERSION SIGNING_SECRET_VERSION \
  WEBHOOK_TOKEN_VERSION REDIS_URL_VERSION REDIS_CA_VERSION CONFIG_VERSION
envsubst <"$(dirname "$0")/service.yaml" >"$work/service.yaml"
google run services replace "$work/service.yaml" --region "$REGION"
# Slack cannot send a Google token. The bot checks Slack's signature, and the webhook token, itself.
google run services add-iam-policy-binding "$SERVICE" --region "$REGION" --member allUsers --role roles/run.invoker >/dev/null

url=$(google run services describe "$SERVICE" --region "$REGION" --format 'value(status.url)')
echo "Set the Slack app's request URL to $url/slack/events"
