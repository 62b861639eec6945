# One email for all the comments that a post got in an hour.
#
#   notify apply examples/workflows/digest.yaml --app default
templates:
  - code: comments
    type: comment
    locales:
      en:
        title: "{{ event_count }} new comment{{ 's' if event_count > 1 else '' }} on {{ post.title }}"
        body: |-
          {% for comment in events %}{{ comment.author }}: {{ comment.text }}
          {% endfor %}

workflows:
  - code: comments
    name: Comments, hourly
    steps:
      - digest: {seconds: 3600, key: data.post.id}
      - send: {template: comments, channels: [email]}
