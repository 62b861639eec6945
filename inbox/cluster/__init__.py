"""The optional search cluster: OpenSearch or Elasticsearch, named by NOTIFY_SEARCH_URL."""
