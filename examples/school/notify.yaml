# A school platform's notifications, in Chinese and English. See README.md for the events.
#   notify apply examples/school/notify.yaml --app school

app:
  name: School
  locale: zh-CN
  timezone: Asia/Shanghai
  default_channels: [in_app, wechat, push]
  strict_types: true

types:
  - {code: system, name: 系统通知, channels: &with_email [in_app, wechat, push, email]}
  - {code: exam, name: 考试, channels: *with_email}
  - {code: announcement, name: 公告, channels: *with_email}
  - {code: grade, name: 成绩, channels: &with_sms [in_app, wechat, push, sms]}
  - {code: attendance, name: 考勤, channels: *with_sms}
  - {code: mastery_alert, name: 学情预警, channels: *with_sms}
  - {code: homework, name: 作业, channels: &usual [in_app, wechat, push]}
  - {code: welcome, name: 欢迎, channels: *usual}

layouts:
  - code: school
    name: School mail
    html: |
      <div style="max-width: 560px; margin: 0 auto; font-family: sans-serif; line-height: 1.6">
        {{ content }}
      </div>

# WeChat and Aliyun send only templates that they have approved. Put your own ids in place of
# those that start with YOUR_, and name the params as your approved templates do.
templates:
  - code: welcome
    type: welcome
    locales:
      zh-CN:
        title: "{{ recipient.name or '同学' }}，欢迎加入"
        body: 你的账号已开通。考试、作业和成绩的消息都会出现在这里。
        overrides: &wechat_welcome
          wechat: {provider_template: {id: YOUR_WELCOME, params: {name: "{{ recipient.name }}"}}}
      en:
        title: "Welcome, {{ recipient.name or 'and hello' }}"
        body: Your account is ready. News of exams, homework and grades will appear here.
        overrides: *wechat_welcome

  - code: role-changed
    type: system
    layout: school
    variables: [new_role]
    locales:
      zh-CN:
        title: 你的角色已变更
        body: 你现在的角色是“{{ new_role }}”，重新登录后生效。
        overrides: &wechat_role_changed
          wechat: {provider_template: {id: YOUR_ROLE_CHANGED, params: {role: "{{ new_role }}"}}}
      en:
        title: Your role has changed
        body: Your role is now {{ new_role }}. It takes effect when you next sign in.
        overrides: *wechat_role_changed

  - code: role-created
    type: system
    layout: school
    variables: [role]
    locales:
      zh-CN:
        title: 新增角色“{{ role }}”
        body: 请检查它的权限。
        overrides: &wechat_role
          wechat: {provider_template: {id: YOUR_ROLE, params: {role: "{{ role }}"}}}
      en:
        title: "New role: {{ role }}"
        body: Please review its permissions.
        overrides: *wechat_role

  - code: role-updated
    type: system
    layout: school
    variables: [role]
    locales:
      zh-CN:
        title: 角色“{{ role }}”的权限已调整
        body: 你可以使用的功能可能有变化。
        overrides: *wechat_role
      en:
        title: The permissions of {{ role }} have changed
        body: What you can do may be different now.
        overrides: *wechat_role

  - code: announcement
    type: announcement
    layout: school
    variables: [title, text]
    locales:
      zh-CN:
        title: 公告：{{ title }}
        body: "{{ text }}"
        overrides: &wechat_announcement
          wechat: {provider_template: {id: YOUR_ANNOUNCEMENT, params: {title: "{{ title }}"}}}
      en:
        title: "Announcement: {{ title }}"
        body: "{{ text }}"
        overrides: *wechat_announcement

  - code: exam-published
    type: exam
    layout: school
    variables: [exam_name, starts_at]
    locales:
      zh-CN:
        title: 考试通知：{{ exam_name }}
        body: 考试将于{{ starts_at | date("long") }} {{ starts_at | time }} 开始。
        overrides: &wechat_exam
          wechat:
            provider_template:
              id: YOUR_EXAM
              params: {exam: "{{ exam_name }}", time: "{{ starts_at | datetime }}"}
      en:
        title: "Exam: {{ exam_name }}"
        body: It starts on {{ starts_at | date("long") }} at {{ starts_at | time }}.
        overrides: *wechat_exam

  - code: assignment-submitted
    type: homework
    variables: [student_name, assignment_name]
    locales:
      zh-CN:
        title: "{{ student_name }}提交了《{{ assignment_name }}》"
        body: 这份作业等待批改。
        overrides: &wechat_homework
          wechat: {provider_template: {id: YOUR_HOMEWORK, params: {name: "{{ assignment_name }}"}}}
      en:
        title: "{{ student_name }} handed in {{ assignment_name }}"
        body: It is waiting to be marked.
        overrides: *wechat_homework

  - code: assignment-graded
    type: homework
    variables: [assignment_name, score]
    locales:
      zh-CN:
        title: 《{{ assignment_name }}》已批改
        body: 你的得分是 {{ score }}。
        overrides: *wechat_homework
      en:
        title: "{{ assignment_name }} has been marked"
        body: You scored {{ score }}.
        overrides: *wechat_homework

  - code: grade-recorded
    type: grade
    variables: [subject_name, score]
    locales:
      zh-CN:
        title: "{{ subject_name }}成绩已发布"
        body: 你的{{ subject_name }}成绩是 {{ score }} 分。
        overrides: &approved_grade
          wechat:
            provider_template:
              id: YOUR_GRADE
              params: &grade {subject: "{{ subject_name }}", score: "{{ score }}"}
          sms: {provider_template: {id: YOUR_SMS_GRADE, params: *grade}}
      en:
        title: Your {{ subject_name }} grade is in
        body: You scored {{ score }} in {{ subject_name }}.
        overrides: *approved_grade

  - code: attendance-abnormal
    type: attendance
    variables: [student_name, status, date]
    locales:
      zh-CN:
        title: "{{ student_name }}考勤异常"
        body: >-
          {{ student_name }}在{{ date | date("long") }}的考勤记录为：{{
          {"absent": "缺勤", "late": "迟到", "left_early": "早退"}[status] or status }}。
        overrides: &approved_attendance
          wechat:
            provider_template:
              id: YOUR_ATTENDANCE
              params: &attendance {name: "{{ student_name }}", date: "{{ date }}"}
          sms: {provider_template: {id: YOUR_SMS_ATTENDANCE, params: *attendance}}
      en:
        title: "Attendance: {{ student_name }}"
        body: >-
          {{ student_name }} was recorded as {{ status | replace("_", " ") }}
          on {{ date | date("long") }}.
        overrides: *approved_attendance

  - code: mastery-dropped
    type: mastery_alert
    variables: [knowledge_point, previous_mastery, mastery]
    locales:
      zh-CN:
        title: “{{ knowledge_point }}”掌握度下降
        body: 掌握度从 {{ previous_mastery | percent }} 降到了 {{ mastery | percent }}，建议复习。
        overrides: &approved_mastery
          wechat:
            provider_template: {id: YOUR_MASTERY, params: &mastery {point: "{{ knowledge_point }}"}}
          sms: {provider_template: {id: YOUR_SMS_MASTERY, params: *mastery}}
      en:
        title: Time to revise {{ knowledge_point }}
        body: Your mastery fell from {{ previous_mastery | percent }} to {{ mastery | percent }}.
        overrides: *approved_mastery

rules:
  - code: user-created
    event_type: edu.identity.user.created
    action: upsert_recipient
    to: data.user_id
    # A field that an event leaves out keeps its value.
    fields: &profile
      name: data.name
      email: data.email
      phone: data.phone
      locale: data.locale
      addresses: data.addresses
      attributes.role: data.role
      attributes.class_id: data.class_id | string
  - code: welcome
    event_type: edu.identity.user.created
    to: data.user_id
    template: welcome
  - code: user-updated
    event_type: edu.identity.user.updated
    action: upsert_recipient
    to: data.user_id
    fields: *profile
  - code: user-deleted
    event_type: edu.identity.user.deleted
    action: deactivate_recipient
    to: data.user_id
    archive_inbox: true
  - code: keep-role
    event_type: edu.identity.user.role_changed
    action: upsert_recipient
    to: data.user_id
    fields: {attributes.role: data.new_role}
  - code: role-changed
    event_type: edu.identity.user.role_changed
    to: data.user_id
    template: role-changed
  - code: role-created
    event_type: edu.identity.role.created
    audience: {scope: filter, filter: {field: attributes.role, op: eq, value: admin}}
    template: role-created
  - code: role-updated
    event_type: edu.identity.role.updated
    audience: >-
      {"scope": "filter",
      "filter": {"field": "attributes.role", "op": "eq", "value": data.role | string}}
    template: role-updated

  - code: exam-for-class
    event_type: edu.teaching.exam.published
    when: data.student_ids is not defined
    audience: >-
      {"scope": "filter", "filter": {"and": [
      {"field": "attributes.class_id", "op": "eq", "value": data.class_id | string},
      {"field": "attributes.role", "op": "eq", "value": "student"}]}}
    template: exam-published
    # Lets a cancelled exam be recalled: POST /notifications/recall {"group": "exam-17"}.
    group: &exam_group "'exam-' ~ data.exam_id"
  - code: exam-for-listed-students
    event_type: edu.teaching.exam.published
    when: data.student_ids is defined
    to: data.student_ids
    template: exam-published
    group: *exam_group
  - code: assignment-submitted
    event_type: edu.teaching.assignment.submitted
    to: data.teacher_id
    sender: data.student_id
    template: assignment-submitted
  - code: assignment-graded
    event_type: edu.teaching.assignment.graded
    to: data.student_id
    template: assignment-graded
  - code: grade-recorded
    event_type: edu.teaching.grade.recorded
    to: data.student_id
    template: grade-recorded
  - code: attendance-abnormal
    event_type: edu.teaching.attendance.recorded
    when: data.status in ["absent", "late", "left_early"]
    to: data.parent_ids
    template: attendance-abnormal
    priority: high

  - code: mastery-dropped
    event_type: edu.insight.mastery.updated
    when: data.previous_mastery is number and data.mastery < data.previous_mastery
    to: data.student_id
    template: mastery-dropped

sources:
  - code: platform
    kafka_topics: [edu.identity.*, edu.teaching.*, edu.insight.mastery.updated]
    start: latest

subscriptions:
  - code: platform
    events: [notification.sent, notification.read, notification.recalled, notification.failed]
    kafka_topic: edu.{event}
    broadcasts: true
